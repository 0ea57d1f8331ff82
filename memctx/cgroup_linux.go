package memctx

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// cgroupMemory returns the lowest memory limit on this process's cgroup and its
// ancestors, in either version of the hierarchy, or math.MaxInt64.
func cgroupMemory(root fs.FS) int64 {
	lowest := int64(math.MaxInt64)
	memberships, err := fs.ReadFile(root, "proc/self/cgroup")
	if err != nil {
		return lowest
	}
	for line := range strings.SplitSeq(string(memberships), "\n") {
		fields := strings.SplitN(line, ":", 3)
		switch {
		case len(fields) < 3:
		case fields[1] == "":
			lowest = min(lowest, lowestLimit(root, "sys/fs/cgroup", fields[2], "memory.max"))
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			lowest = min(lowest, lowestLimit(root, "sys/fs/cgroup/memory", fields[2], "memory.limit_in_bytes"))
		}
	}
	return lowest
}

func lowestLimit(root fs.FS, mount, group, file string) int64 {
	lowest := int64(math.MaxInt64)
	for group = path.Join("/", group); ; group = path.Dir(group) {
		// A missing file and the word "max" both mean that there is no limit here.
		if text, err := fs.ReadFile(root, path.Join(mount, group, file)); err == nil {
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				lowest = min(lowest, limit)
			}
		}
		if group == "/" {
			return lowest
		}
	}
}
