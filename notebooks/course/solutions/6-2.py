def my_judge(text):
    says_it_expired = any(words in text for words in ("expired", "ran out", "end date"))
    return says_it_expired and "not an expired" not in text
