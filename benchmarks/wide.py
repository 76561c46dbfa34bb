def markdown(table):
    print("", *(f"| {' | '.join(row)} |" for row in [table[0], ["---"] * len(table[0]), *table[1:]]), sep="\n")
