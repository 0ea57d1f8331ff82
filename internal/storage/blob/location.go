package blob

import (
	"net/url"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const locationHint = "Give a path, s3://BUCKET/PATH, gs://BUCKET/PATH, azure://CONTAINER/PATH or sftp://USER@HOST/PATH."

// location is a path or a URL, taken apart.
type location struct {
	// scheme is file, s3, gs, azure or sftp.
	scheme string
	// root is a bucket, a container or [USER@]HOST[:PORT].
	root string
	key  string
	// azureHost is ACCOUNT.blob.SUFFIX, if the URL has it.
	azureHost string
}

// IsURL reports whether a location starts with a scheme, be it one that Open knows or not.
func IsURL(location string) bool {
	scheme, _, found := strings.Cut(location, "://")
	return found && scheme != "" && strings.Trim(strings.ToLower(scheme), "abcdefghijklmnopqrstuvwxyz0123456789+-") == ""
}

// parseLocation takes a bucket's keys as they are written, without percent escapes, as the vendors' tools do.
func parseLocation(text string) (location, error) {
	if !IsURL(text) {
		return localLocation(text)
	}
	scheme, rest, _ := strings.Cut(text, "://")
	scheme = strings.ToLower(scheme)
	if scheme == "file" {
		return fileLocation(rest)
	}
	rest = strings.TrimLeft(rest, "/")
	if hasSecret(scheme, rest) {
		return location{}, sqlstate.Errorf(sqlstate.InvalidParameterValue, "a URL may not have a password, a key or a query in it").
			WithHint("Others on this host can see a command's arguments. Give the secret in the vendor's own variables, or use an SSH key.")
	}
	root, key, _ := strings.Cut(rest, "/")
	l := location{scheme: scheme, root: root, key: cleanKey(key)}
	switch scheme {
	case "s3", "gs", "azure", "sftp":
	case "az":
		l.scheme = "azure"
	case "ssh":
		l.scheme = "sftp"
	case "https":
		l = azureLocation(root, key)
	default:
		return location{}, badLocation("pgsift does not read %s:// URLs", scheme)
	}
	if l.root == "" {
		return location{}, badLocation("%q does not name a bucket, a container or an SFTP host", text)
	}
	return l, nil
}

func badLocation(format, argument string) error {
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, format, argument).WithHint(locationHint)
}

func cleanKey(key string) string { return path.Clean("/" + key)[1:] }

// hasSecret cannot leave it to net/url, since a secret key may have a slash, which would end the host.
func hasSecret(scheme, rest string) bool {
	if strings.Contains(rest, "?") {
		return true
	}
	root, key, _ := strings.Cut(rest, "/")
	at := strings.LastIndex(root, "@")
	hasLogin := scheme == "sftp" || scheme == "ssh"
	if strings.Contains(root[:at+1], ":") || at >= 0 && !hasLogin {
		return true
	}
	host := root[at+1:]
	_, port, hasColon := strings.Cut(host[strings.Index(host, "]")+1:], ":")
	_, err := strconv.ParseUint(port, 10, 16)
	return hasColon && (err != nil || !hasLogin) && strings.Contains(key, "@")
}

func localLocation(name string) (location, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return location{}, sqlstate.Errorf(sqlstate.IOError, "could not find %q: %v", name, err).WithHint("Give the whole path.")
	}
	return location{scheme: "file", key: cleanKey(absolute)}, nil
}

func fileLocation(rest string) (location, error) {
	host, name, _ := strings.Cut(rest, "/")
	if host != "" && !strings.EqualFold(host, "localhost") {
		return location{}, badLocation("a %s URL has three slashes before its path, and no host", "file")
	}
	return localLocation("/" + unescape(name))
}

// azureLocation has no root unless the host is Azure's.
func azureLocation(host, name string) location {
	host = strings.ToLower(host)
	_, suffix, _ := strings.Cut(host, ".")
	switch suffix {
	case "blob.core.windows.net", "blob.core.usgovcloudapi.net", "blob.core.chinacloudapi.cn":
		container, key, _ := strings.Cut(cleanKey(unescape(name)), "/")
		return location{scheme: "azure", root: container, key: key, azureHost: host}
	}
	return location{}
}

// unescape takes a percent sign that starts no escape for itself.
func unescape(name string) string {
	plain, err := url.PathUnescape(name)
	if err != nil {
		return name
	}
	return plain
}
