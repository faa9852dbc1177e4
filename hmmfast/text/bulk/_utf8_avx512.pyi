reader: object
