"""What people will rate: systems, comparisons, texts, and a draft of the pages and questionnaires."""
