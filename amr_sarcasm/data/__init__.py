"""Tables, threads and SARC in; scored tables out. Reading needs neither torch nor transformers."""
