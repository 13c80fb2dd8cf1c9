"""From a request's words to one event, one time and real people, or else to questions."""
