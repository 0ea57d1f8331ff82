package datetime

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // For hosts that have no zoneinfo.
)

const (
	hostZoneinfo    = "/usr/share/zoneinfo"
	maxZoneFileSize = 1 << 20
)

// ianaZones holds each zone that has been read, by its folder and its name in lower case.
var ianaZones sync.Map

// ServerZoneinfo returns the folder of zone files that is installed with a
// postgres executable, such as postmaster.opts names, or "" if there is none.
func ServerZoneinfo(executable string) string {
	if !filepath.IsAbs(executable) {
		return ""
	}
	for _, relative := range []string{"timezone", "postgresql/timezone", "zoneinfo"} {
		dir := filepath.Join(executable, "../../share", relative)
		if readZoneFile(dir, "UTC") != nil {
			return dir
		}
	}
	return ""
}

// ianaZone looks in the preferred folder, then on the host, then in the embedded copy.
func ianaZone(preferred, text string) *Zone {
	// The first two mean this host's zone, not the server's. The last counts leap seconds.
	lower := lowerASCII(text)
	if lower == "local" || lower == "localtime" || strings.HasPrefix(lower, "right/") ||
		!onlyOf(lower, letters+digits+"/_+-") || filepath.Clean(text) != text {
		return nil
	}
	key := [2]string{preferred, lower}
	if cached, ok := ianaZones.Load(key); ok {
		zone, _ := cached.(*Zone)
		return zone
	}
	rules := readZoneFile(preferred, text)
	if rules == nil {
		rules = readZoneFile(hostZoneinfo, text)
	}
	// The embedded zones cannot be listed, so their letter case is guessed.
	for _, name := range []string{text, capitalized(lower), upperASCII(text)} {
		if rules == nil {
			rules, _ = time.LoadLocation(name)
		}
	}
	if rules == nil {
		return nil
	}
	zone := ruledZone(rules.String(), rules, false)
	ianaZones.Store(key, zone)
	return zone
}

// readZoneFile finds a name in any letter case, and returns nil if it is no zone.
func readZoneFile(dir, text string) *time.Location {
	if dir == "" {
		return nil
	}
	var name string
	for part := range strings.SplitSeq(text, "/") {
		entries, _ := os.ReadDir(filepath.Join(dir, name))
		i := slices.IndexFunc(entries, func(entry os.DirEntry) bool { return strings.EqualFold(entry.Name(), part) })
		if i < 0 {
			return nil
		}
		name = filepath.Join(name, entries[i].Name())
	}
	return loadZoneFile(dir, name)
}

func loadZoneFile(dir, name string) *time.Location {
	file := filepath.Join(dir, name)
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxZoneFileSize {
		return nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil
	}
	mergeIdleTransitions(data)
	rules, _ := time.LoadLocationFromTZData(name, data)
	return rules
}

// mergeIdleTransitions moves the transitions that end a TZif file (RFC 8536) and change
// nothing back to the last that does. PostgreSQL applies the file's yearly rule from that one on.
func mergeIdleTransitions(data []byte) {
	const countsAt, transitionsAt, headerSize, timeSize = 20, 32, 44, 8
	if len(data) < headerSize || data[4] < '2' {
		return
	}
	// The first block, with 32-bit times, is only skipped. These are the sizes of what its header counts.
	start := int64(headerSize)
	for i, size := range [...]int64{1, 1, 8, 5, 6, 1} {
		start += size * int64(binary.BigEndian.Uint32(data[countsAt+4*i:]))
	}
	if start+headerSize > int64(len(data)) {
		return
	}
	count, times := int64(binary.BigEndian.Uint32(data[start+transitionsAt:])), data[start+headerSize:]
	if count*(timeSize+1) > int64(len(times)) {
		return
	}
	kinds, last := times[count*timeSize:], count-1
	for last > 0 && kinds[last] == kinds[last-1] {
		last--
	}
	for i := last + 1; i < count; i++ {
		copy(times[i*timeSize:], times[last*timeSize:][:timeSize])
	}
}

func capitalized(lower string) string {
	name := []byte(lower)
	for i, c := range name {
		if isLetter(c) && (i == 0 || !isLetter(lower[i-1])) {
			name[i] -= 'a' - 'A'
		}
	}
	return string(name)
}
