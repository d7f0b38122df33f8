// As fuzz/entries/entries.inc, for the parsers of the users' jobs. Each of these gives its bytes to several.
ENTRY(campaign_files)
ENTRY(tool_files)
ENTRY(command_line)
