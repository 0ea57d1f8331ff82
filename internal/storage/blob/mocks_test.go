package blob

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// These mocks follow the REST references of Cloud Storage's JSON API and of Azure's Blob service.

const (
	mockBucket     = "backups"
	mockPageSize   = 300
	gcsToken       = "test-token"
	azureAccountID = "testaccount"
	azureKey       = "dGVzdC1henVyZS1rZXk="
	azureSignature = "test+signature="
	azureSAS       = "sp=rl&sr=c&sig=test%2Bsignature%3D"
)

// mockFolder is a bucket's objects.
type mockFolder string

func generation(info fs.FileInfo) string { return strconv.FormatInt(info.ModTime().UnixNano(), 10) }

// list returns a page of keys in the order of their bytes, from a key on. A folder's ends in a slash.
func (m mockFolder) list(prefix, from string) (keys []string, infos []fs.FileInfo, next string) {
	entries, _ := os.ReadDir(filepath.Join(string(m), prefix))
	found := map[string]fs.FileInfo{}
	for _, entry := range entries {
		key := prefix + entry.Name()
		info, err := os.Stat(filepath.Join(string(m), key))
		if err == nil && info.IsDir() {
			key += "/"
		}
		if err == nil && key >= from {
			found[key] = info
		}
	}
	for _, key := range slices.Sorted(maps.Keys(found)) {
		if len(keys) == mockPageSize {
			return keys, infos, key
		}
		keys, infos = append(keys, key), append(infos, found[key])
	}
	return keys, infos, ""
}

func (m mockFolder) stat(key string) fs.FileInfo {
	info, err := os.Stat(filepath.Join(string(m), key))
	if err != nil {
		return nil
	}
	return info
}

func (m mockFolder) send(w http.ResponseWriter, r *http.Request, key string, info fs.FileInfo) {
	if r.Header.Get("Range") != "" && info.Size() == 0 {
		w.WriteHeader(http.StatusRequestedRangeNotSatisfiable)
		return
	}
	file, err := os.Open(filepath.Join(string(m), key))
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer file.Close() //nolint:errcheck // Nothing was written.
	http.ServeContent(w, r, "", time.Time{}, file)
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func serveGCS(t *testing.T, folder string) place {
	return place{"gs://" + mockBucket, Settings{Endpoint: serve(t, mockFolder(folder).gcs), GCS: GCSSettings{Token: gcsToken}}}
}

func (m mockFolder) gcs(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	fail := func(status int, message string) {
		if query.Get("alt") != "media" {
			message = fmt.Sprintf(`{"error": {"code": %d, "message": %q}}`, status, message)
		}
		http.Error(w, message, status)
	}
	item := func(key string, info fs.FileInfo) map[string]string {
		return map[string]string{"name": key, "size": strconv.FormatInt(info.Size(), 10), "generation": generation(info)}
	}
	key, found := strings.CutPrefix(r.URL.Path, "/storage/v1/b/"+mockBucket+"/o")
	key = strings.TrimPrefix(key, "/")
	info := m.stat(key)
	switch {
	case r.Header.Get("Authorization") != "Bearer "+gcsToken:
		fail(http.StatusUnauthorized, "Invalid Credentials")
	case !found:
		fail(http.StatusNotFound, "The specified bucket does not exist.")
	case strings.Count(r.URL.EscapedPath(), "/") > strings.Count("/storage/v1/b/BUCKET/o/KEY", "/"):
		fail(http.StatusNotFound, "Not Found")
	case key == "":
		keys, infos, next := m.list(query.Get("prefix"), max(query.Get("startOffset"), query.Get("pageToken")))
		var prefixes []string
		var items []map[string]string
		for i, key := range keys {
			if infos[i].IsDir() {
				prefixes = append(prefixes, key)
			} else {
				items = append(items, item(key, infos[i]))
			}
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"kind": "storage#objects", "nextPageToken": next, "prefixes": prefixes, "items": items})
	case info == nil && strings.Contains(key, "/"):
		fail(http.StatusNotFound, "Not Found") // as emulators say it
	case info == nil || info.IsDir():
		fail(http.StatusNotFound, "No such object: "+mockBucket+"/"+key)
	case query.Has("ifGenerationMatch") && query.Get("ifGenerationMatch") != generation(info):
		fail(http.StatusPreconditionFailed, "At least one of the pre-conditions you specified did not hold.")
	case query.Get("alt") == "media":
		w.Header().Set("X-Goog-Generation", generation(info))
		m.send(w, r, key, info)
	default:
		_ = json.NewEncoder(w).Encode(item(key, info))
	}
}

func serveAzure(t *testing.T, folder string) place {
	return place{"azure://" + mockBucket, Settings{Endpoint: serve(t, mockFolder(folder).azure), Azure: AzureSettings{Account: azureAccountID, Key: azureKey}}}
}

// azure is an account with a hierarchical namespace. Blobs named "cold" are in the archive tier.
func (m mockFolder) azure(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	fail := func(status int, code string) {
		w.Header().Set("X-Ms-Error-Code", code)
		http.Error(w, "<Error><Code>"+code+"</Code></Error>", status)
	}
	name, key, _ := strings.Cut(r.URL.Path[1:], "/")
	info := m.stat(key)
	switch {
	case query.Get("sig") != azureSignature && r.Header.Get("Authorization") != sharedKey(r):
		fail(http.StatusForbidden, "AuthenticationFailed")
	case name != mockBucket:
		fail(http.StatusNotFound, "ContainerNotFound")
	case strings.Count(query.Get("startFrom"), "/") > 1:
		fail(http.StatusBadRequest, "InvalidQueryParameterValue")
	case query.Get("comp") == "list":
		keys, infos, next := m.list(query.Get("prefix"), max(query.Get("startFrom"), query.Get("marker")))
		fmt.Fprint(w, `<?xml version="1.0" encoding="utf-8"?><EnumerationResults><Blobs>`)
		for i, key := range keys {
			if infos[i].IsDir() {
				fmt.Fprintf(w, "<BlobPrefix><Name>%s</Name></BlobPrefix>", html.EscapeString(key))
				continue
			}
			fmt.Fprintf(w, "<Blob><Name>%s</Name><Properties><Etag>%s</Etag><Content-Length>%d</Content-Length></Properties></Blob>",
				html.EscapeString(key), generation(infos[i]), infos[i].Size())
		}
		fmt.Fprintf(w, "</Blobs><NextMarker>%s</NextMarker></EnumerationResults>", html.EscapeString(next))
	case info == nil:
		fail(http.StatusNotFound, "BlobNotFound")
	case info.IsDir():
		w.Header().Set("X-Ms-Meta-Hdi_isfolder", "true")
	case key == "cold" && r.Method == http.MethodGet:
		fail(http.StatusConflict, "BlobArchived")
	default:
		w.Header().Set("ETag", `"`+generation(info)+`"`)
		r.Header.Set("Range", r.Header.Get("X-Ms-Range"))
		m.send(w, r, key, info)
	}
}

// sharedKey returns the Authorization that a request with no body and only these conditions must have.
func sharedKey(r *http.Request) string {
	lines := []string{r.Method, "", "", "", "", "", "", "", r.Header.Get("If-Match"), "", "", ""}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if strings.HasPrefix(name, "X-Ms-") {
			lines = append(lines, strings.ToLower(name)+":"+r.Header.Get(name))
		}
	}
	lines = append(lines, "/"+azureAccountID+r.URL.EscapedPath())
	for _, name := range slices.Sorted(maps.Keys(r.URL.Query())) {
		lines = append(lines, strings.ToLower(name)+":"+r.URL.Query().Get(name))
	}
	key, _ := base64.StdEncoding.DecodeString(azureKey)
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(strings.Join(lines, "\n")))
	return "SharedKey " + azureAccountID + ":" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
