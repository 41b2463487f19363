"""Users' own node and edge tables -> the parts of a Graph."""
