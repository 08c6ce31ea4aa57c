"""The parts of a model's report. Each turns a `Subject` into records, which `templates/report.html` lays out.

`summary`, `rule_rows`, `effect_pictures` and `quality` make the sections. `effects` works out what the pictures show,
and `svg` draws them. `fields`, `script_data` and `thresholds` feed the page's script.
"""
