# Only each seed's history.csv.
name: none
