"""The same requests and slips, put to Calwarden and its peers, and judged by what the calendar then holds."""
