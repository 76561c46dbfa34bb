"""Reading a Docusaurus project, and converting it."""
