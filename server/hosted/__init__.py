"""`serve --http`: sign-in, and the same tools and page for many people, each apart."""
