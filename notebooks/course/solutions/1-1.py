import csv

with open("/app/loans.csv") as source:
    loans = list(csv.DictReader(source))

overdue = [loan["id"] for loan in loans if loan["due"] < "2025-03-10" and not loan["returned"]]

with open("/app/overdue.txt", "w") as target:
    target.write("\n".join(overdue))
