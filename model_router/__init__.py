"""The router through which every model call goes, and the fetching and serving of local models. Internal."""
