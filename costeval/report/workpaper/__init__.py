"""The workpaper: the scored rows in a spreadsheet, with live formulas that a reviewer can follow and change."""
