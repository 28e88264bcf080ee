"""Entry point of `streamlit run app.py` and of the static site."""
