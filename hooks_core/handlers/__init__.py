"""One module per hook type. Each has `async def run(hook, event, context) -> Handled`."""
