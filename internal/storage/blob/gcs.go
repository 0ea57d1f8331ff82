package blob

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

const (
	gcsEndpoint        = "https://storage.googleapis.com"
	gcsScope           = "https://www.googleapis.com/auth/devstorage.read_only"
	gcsCredentialsHint = "Name a service account's key file in GOOGLE_APPLICATION_CREDENTIALS, or run \"gcloud auth application-default login\"."
	gcsAccessHint      = "Check which Google account is in use. pgsift needs storage.objects.list and storage.objects.get, as the role Storage Object Viewer has."
	// These bound what a server's answer can allocate.
	maxErrorSize = 4 << 10
	maxJSONSize  = 32 << 20
)

// gcsService speaks Cloud Storage's JSON API.
type gcsService struct {
	http *http.Client
	// objects is the URL of the bucket's objects.
	objects string
	// tokens is nil for an emulator.
	tokens oauth2.TokenSource
}

type gcsObject struct {
	Name, Generation string
	Size             int64 `json:",string"`
}

func (o gcsObject) object() Object { return Object{Key: o.Name, Size: o.Size, Version: o.Generation} }

func (r *remote) openGCS(ctx context.Context, bucket string, settings Settings) error {
	emulator := os.Getenv("STORAGE_EMULATOR_HOST")
	isEmulator := settings.Endpoint == "" && emulator != ""
	endpoint, scheme := cmp.Or(settings.Endpoint, gcsEndpoint), "https"
	if isEmulator {
		endpoint, scheme = emulator, "http"
	}
	endpoint, err := cleanEndpoint(endpoint, scheme)
	if err != nil {
		return err
	}
	g := &gcsService{objects: endpoint + "/storage/v1/b/" + url.PathEscape(bucket) + "/o"}
	g.http, err = newHTTPClient(settings, nil)
	if err != nil {
		return err
	}
	if !isEmulator {
		g.tokens, err = await(ctx, func() (oauth2.TokenSource, error) { return gcsTokens(ctx, settings.GCS) })
	}
	r.service, r.accessHint, r.secrets = g, gcsAccessHint, []string{settings.GCS.Token}
	return err
}

func gcsTokens(ctx context.Context, settings GCSSettings) (oauth2.TokenSource, error) {
	if settings.Token != "" {
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: settings.Token}), nil
	}
	// The source keeps its context for each later token, and holds a lock while it waits for one.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Timeout: defaultTimeout})
	if settings.KeyFile == "" {
		found, err := google.FindDefaultCredentials(ctx, gcsScope)
		if err != nil {
			return nil, noCredentials("GCS", err.Error(), gcsCredentialsHint)
		}
		return found.TokenSource, nil
	}
	key, err := readSettingFile(settings.KeyFile)
	if err != nil {
		return nil, err
	}
	account, err := google.JWTConfigFromJSON(key, gcsScope)
	if err != nil {
		return nil, badSetting(gcsCredentialsHint, "%q is not a service account's key file", settings.KeyFile)
	}
	return account.TokenSource(ctx), nil
}

func (g *gcsService) close() { g.http.CloseIdleConnections() }

func (g *gcsService) list(ctx context.Context, prefix, after, token string) (page, error) {
	query := url.Values{"delimiter": {"/"}, "fields": {"kind,nextPageToken,prefixes,items(name,size,generation)"}}
	for name, value := range map[string]string{"prefix": prefix, "startOffset": after, "pageToken": token} {
		if value != "" {
			query.Set(name, value)
		}
	}
	var listing struct {
		Kind, NextPageToken string
		Prefixes            []string
		Items               []gcsObject
	}
	if err := g.decode(ctx, g.objects+"?"+query.Encode(), &listing); err != nil {
		return page{}, err
	}
	if listing.Kind != "storage#objects" {
		return page{}, notAListing()
	}
	p := page{next: listing.NextPageToken}
	for _, folder := range listing.Prefixes {
		p.objects = append(p.objects, Object{Key: folder, IsFolder: true})
	}
	for _, item := range listing.Items {
		p.objects = append(p.objects, item.object())
	}
	return p, nil
}

func (g *gcsService) stat(ctx context.Context, key string) (Object, error) {
	var item gcsObject
	if err := g.decode(ctx, g.objects+"/"+url.PathEscape(key)+"?fields=name,size,generation", &item); err != nil {
		return Object{}, g.whyNotFound(ctx, key, err)
	}
	if item.Name != key {
		return Object{}, &failure{kind: busy, reason: "the answer does not describe it"}
	}
	return item.object(), nil
}

func (g *gcsService) get(ctx context.Context, object Object, offset, length int64) (part, error) {
	address := g.objects + "/" + url.PathEscape(object.Key) + "?alt=media"
	if object.Version != "" {
		address += "&ifGenerationMatch=" + url.QueryEscape(object.Version)
	}
	// Unless gzip is accepted, an object stored with that encoding is unpacked, and the range ignored.
	response, err := g.do(ctx, address, http.Header{"Range": {rangeHeader(offset, length)}, "Accept-Encoding": {"gzip"}})
	if err != nil {
		return part{}, g.whyNotFound(ctx, object.Key, err)
	}
	var size *int64
	if response.ContentLength >= 0 {
		size = &response.ContentLength
	}
	return httpPart(response.Body, response.Header.Get("Content-Range"), size, response.Header.Get("X-Goog-Generation")), nil
}

// whyNotFound lets a listing decide what a 404 means when its message does not, as with an emulator's.
func (g *gcsService) whyNotFound(ctx context.Context, key string, err error) error {
	f, ok := errors.AsType[*failure](err)
	if !ok || f.kind != refused || f.status != http.StatusNotFound {
		return err
	}
	folder, _ := path.Split(key)
	p, err := g.list(ctx, folder, key, "")
	if err != nil {
		return err
	}
	listed := slices.ContainsFunc(p.objects, func(o Object) bool { return o.Key == key })
	passed := slices.ContainsFunc(p.objects, func(o Object) bool { return !o.IsFolder && o.Key > key })
	if !listed && (passed || p.next == "") {
		return &failure{kind: missing}
	}
	return f
}

func (g *gcsService) decode(ctx context.Context, address string, result any) error {
	response, err := g.do(ctx, address, http.Header{})
	if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // Nothing was written.
	text, err := io.ReadAll(io.LimitReader(response.Body, maxJSONSize))
	if err != nil {
		return err
	}
	return json.Unmarshal(text, result)
}

// do returns only an answer of success.
func (g *gcsService) do(ctx context.Context, address string, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header = header
	if g.tokens != nil {
		token, err := await(ctx, g.tokens.Token)
		if err != nil {
			return nil, gcsTokenFailure(err)
		}
		token.SetAuthHeader(request)
	}
	response, err := g.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusPartialContent {
		return response, nil
	}
	defer response.Body.Close() //nolint:errcheck // Nothing was written.
	text, err := io.ReadAll(io.LimitReader(response.Body, maxErrorSize))
	if err != nil {
		return nil, err
	}
	return nil, gcsFailure(response, text)
}

func gcsTokenFailure(err error) error {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return err
	}
	if f := statusFailure(answer.Response, answer.ErrorCode, ""); f.isTransient() {
		return f
	}
	return noCredentials("GCS", err.Error(), gcsCredentialsHint)
}

// gcsFailure reads an error's body, which for a download is plain text.
// A missing bucket and a missing object differ only in their messages.
func gcsFailure(response *http.Response, text []byte) error {
	var answer struct{ Error struct{ Message string } }
	if json.Unmarshal(text, &answer) != nil {
		answer.Error.Message = string(text)
	}
	message := answer.Error.Message
	f := statusFailure(response, "", message)
	if response.StatusCode == http.StatusNotFound {
		switch {
		case strings.HasPrefix(message, "No such object"):
			f.kind = missing
		case strings.Contains(message, "bucket does not exist"):
			f.kind = noBucket
		}
	}
	return f
}
