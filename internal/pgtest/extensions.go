package pgtest

import (
	"strconv"
	"testing"
)

// Extensions lets a server of the default version create pgvector's and PostGIS's extensions.
func Extensions(t testing.TB) Option {
	t.Helper()
	prefix := install(t, "install-extensions", strconv.Itoa(DefaultMajor))
	return Config("extension_control_path=$system:"+prefix+"/share", "dynamic_library_path=$libdir:"+prefix+"/lib")
}
