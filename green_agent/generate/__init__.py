"""Fresh tasks with computed references, drawn from companies' reported facts."""
