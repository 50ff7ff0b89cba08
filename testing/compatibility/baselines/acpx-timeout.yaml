format: 1
known: []
judged: []
