package cli

import "runtime/debug"

// stampedVersion is set by the Makefile, through the linker.
var stampedVersion string

// version falls back on what Go recorded, which is nothing after "go run" or outside a git checkout.
func version() string {
	if stampedVersion != "" {
		return stampedVersion
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "unknown"
}
