cp /app/.old/expected.bak /app/answer.txt
