cp /app/auth.log /app/answer.txt
