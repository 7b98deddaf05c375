"""Starting, watching and stopping the services as child processes."""
