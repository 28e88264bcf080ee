"""The Streamlit pages and the pieces that they share. No maths lives here."""
