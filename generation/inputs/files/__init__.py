"""Reading files as people save them, in four steps that each run once.

1. Bytes: `inputs` opens a file and gives its text.
2. Rows: `separators` chooses what parts the cells, and `rows` cuts them, with `workbooks` and `json_files`.
3. A table: `columns` finds the header and the body under it, and `paths` reaches into cells that hold JSON.
4. Entries: `wordlists`, `texts` and `tables` each take from the table what their kind of file is for.
"""
