package memctx

// Pool returns the pool that the context takes its blocks from.
func (c *Context) Pool() *Pool { return c.pool }
