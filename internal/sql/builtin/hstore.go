package builtin

// HStoreValue is store -> key.
var HStoreValue = fn2(func(_, _ []byte) ([]byte, error) { return nil, errNull })
