package blob

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	azureblob "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

const (
	azureCredentialsHint = "Set AZURE_STORAGE_CONNECTION_STRING; or AZURE_STORAGE_ACCOUNT with AZURE_STORAGE_KEY, AZURE_STORAGE_SAS_TOKEN or \"az login\"."
	azureAccessHint      = "Check the account's key or SAS token, and this host's clock. pgsift needs to list and read, as the role Storage Blob Data Reader may."
)

type azureService struct {
	client *container.Client
	http   *http.Client
	// listsFromStart is set once the account has refused to start a listing elsewhere.
	listsFromStart atomic.Bool
}

// azureAccount is where an account is, and the way in. With no key and no SAS that is the vendor's credential chain.
type azureAccount struct {
	AzureSettings
	endpoint string
}

// findAzureAccount takes what the URL says, then the settings, then the variables of Barman, WAL-G and az.
func findAzureAccount(host string, settings Settings) (a azureAccount, err error) {
	a = azureAccount{settings.Azure, settings.Endpoint}
	if host != "" {
		a.Account, _, _ = strings.Cut(host, ".")
		a.endpoint = cmp.Or(a.endpoint, host)
	}
	other := parseConnectionString(os.Getenv("AZURE_STORAGE_CONNECTION_STRING"))
	// One for another account would lead to other backups.
	if other.endpoint == "" || a.Account != "" && !strings.EqualFold(a.Account, other.Account) {
		other = azureAccount{AzureSettings: AzureSettings{
			Account: os.Getenv("AZURE_STORAGE_ACCOUNT"),
			Key:     cmp.Or(os.Getenv("AZURE_STORAGE_ACCESS_KEY"), os.Getenv("AZURE_STORAGE_KEY")),
			SAS:     os.Getenv("AZURE_STORAGE_SAS_TOKEN"),
		}}
	}
	a.Account, a.endpoint = cmp.Or(a.Account, other.Account), cmp.Or(a.endpoint, other.endpoint)
	if a.Key == "" && a.SAS == "" {
		a.Key, a.SAS = other.Key, other.SAS
	}
	a.Key, a.SAS = strings.TrimSpace(a.Key), strings.TrimPrefix(strings.TrimSpace(a.SAS), "?")
	if a.Account == "" && (a.endpoint == "" || a.Key != "") {
		return a, badSetting(azureCredentialsHint, "no Azure storage account is named")
	}
	a.endpoint, err = cleanEndpoint(cmp.Or(a.endpoint, azureHost(a.Account, os.Getenv("AZURE_ENDPOINT_SUFFIX"))), "https")
	return a, err
}

func azureHost(account, suffix string) string {
	return account + ".blob." + cmp.Or(suffix, "core.windows.net")
}

// parseConnectionString gives no endpoint if the text names no account. The SDK's own
// parser does not tell which account that is.
func parseConnectionString(text string) azureAccount {
	fields := map[string]string{}
	for field := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(strings.TrimSpace(field), "=")
		fields[strings.ToLower(name)] = value
	}
	a := azureAccount{AzureSettings{fields["accountname"], fields["accountkey"], fields["sharedaccesssignature"]}, fields["blobendpoint"]}
	switch {
	case a.Account == "":
		_, host, _ := strings.Cut(a.endpoint, "://")
		a.Account, _, _ = strings.Cut(host, ".")
	case a.endpoint == "":
		a.endpoint = cmp.Or(fields["defaultendpointsprotocol"], "https") + "://" + azureHost(a.Account, fields["endpointsuffix"])
	}
	return a
}

func (r *remote) openAzure(l location, settings Settings) error {
	account, err := findAzureAccount(l.azureHost, settings)
	if err != nil {
		return err
	}
	a := new(azureService)
	a.http, err = newHTTPClient(settings, nil)
	if err != nil {
		return err
	}
	a.client, err = newAzureClient(account, l.root, a.http)
	sas, _ := url.ParseQuery(account.SAS)
	r.service, r.accessHint = a, azureAccessHint
	r.secrets = []string{account.Key, sas.Get("sig"), url.QueryEscape(sas.Get("sig"))}
	if l.azureHost != "" {
		r.root = "https://" + l.azureHost + "/" + l.root
	}
	return err
}

func newAzureClient(account azureAccount, name string, client *http.Client) (*container.Client, error) {
	address := account.endpoint + "/" + url.PathEscape(name)
	const noRetries = -1
	options := &container.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: client, Retry: policy.RetryOptions{MaxRetries: noRetries}}}
	if account.Key != "" {
		key, err := container.NewSharedKeyCredential(account.Account, account.Key)
		if err != nil {
			return nil, badSetting(azureCredentialsHint, "the key of the Azure storage account is not in base64")
		}
		return container.NewClientWithSharedKeyCredential(address, key, options)
	}
	if account.SAS != "" {
		sas, err := url.ParseQuery(account.SAS)
		if err != nil || !sas.Has("sig") {
			return nil, badSetting("Give the part of the signed URL after its question mark.", "the Azure SAS token is not valid")
		}
		return container.NewClientWithNoCredential(address+"?"+sas.Encode(), options)
	}
	chain, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, noCredentials("Azure", err.Error(), azureCredentialsHint)
	}
	return container.NewClient(address, azureCredentials{chain}, options)
}

// azureCredentials words the errors of a chain, which has done its own retrying.
type azureCredentials struct{ chain azcore.TokenCredential }

func (c azureCredentials) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := c.chain.GetToken(ctx, options)
	if err != nil {
		return token, noCredentials("Azure", err.Error(), azureCredentialsHint)
	}
	return token, nil
}

func (a *azureService) close() { a.http.CloseIdleConnections() }

func (a *azureService) list(ctx context.Context, prefix, after, token string) (page, error) {
	options := &container.ListBlobsHierarchyOptions{Prefix: optional(prefix), Marker: optional(token)}
	if !a.listsFromStart.Load() {
		options.StartFrom = optional(after)
	}
	out, err := a.client.NewListBlobsHierarchyPager("/", options).NextPage(ctx)
	// The vendor promises startFrom with a delimiter for only one level.
	if answer, ok := errors.AsType[*azcore.ResponseError](err); ok && answer.StatusCode == http.StatusBadRequest && options.StartFrom != nil {
		a.listsFromStart.Store(true)
		return a.list(ctx, prefix, after, token)
	}
	if err != nil {
		return page{}, azureFailure(err)
	}
	if out.Segment == nil {
		return page{}, notAListing()
	}
	p := page{next: valueOf(out.NextMarker)}
	for _, folder := range out.Segment.BlobPrefixes {
		p.objects = append(p.objects, Object{Key: valueOf(folder.Name), IsFolder: true})
	}
	for _, item := range out.Segment.BlobItems {
		properties := valueOf(item.Properties)
		p.objects = append(p.objects, Object{Key: valueOf(item.Name), Size: valueOf(properties.ContentLength), Version: azureVersion(properties.ETag)})
	}
	return p, nil
}

func (a *azureService) stat(ctx context.Context, key string) (Object, error) {
	out, err := a.client.NewBlobClient(key).GetProperties(ctx, nil)
	switch {
	case err != nil:
		return Object{}, azureFailure(err)
	case isAzureFolder(out.Metadata):
		return Object{}, &failure{kind: missing}
	case out.ContentLength == nil:
		return Object{}, noSize()
	}
	return Object{Key: key, Size: *out.ContentLength, Version: azureVersion(out.ETag)}, nil
}

func (a *azureService) get(ctx context.Context, object Object, offset, length int64) (part, error) {
	// A count of 0 is the rest.
	options := &azureblob.DownloadStreamOptions{Range: azureblob.HTTPRange{Offset: offset, Count: max(length, 0)}}
	if object.Version != "" {
		match := &azureblob.ModifiedAccessConditions{IfMatch: new(azcore.ETag(`"` + object.Version + `"`))}
		options.AccessConditions = &azureblob.AccessConditions{ModifiedAccessConditions: match}
	}
	out, err := a.client.NewBlobClient(object.Key).DownloadStream(ctx, options)
	if err != nil {
		return part{}, azureFailure(err)
	}
	if isAzureFolder(out.Metadata) {
		_ = out.Body.Close() // It is empty.
		return part{}, &failure{kind: missing}
	}
	return httpPart(out.Body, valueOf(out.ContentRange), out.ContentLength, azureVersion(out.ETag)), nil
}

func azureVersion(etag *azcore.ETag) string { return etagVersion(string(valueOf(etag))) }

// isAzureFolder is for an account with a hierarchical namespace, where a folder is also an empty blob.
func isAzureFolder(metadata map[string]*string) bool {
	return valueOf(metadata["Hdi_isfolder"]) == "true"
}

func azureFailure(err error) error {
	answer, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return err
	}
	f := statusFailure(answer.RawResponse, answer.ErrorCode, "")
	switch bloberror.Code(answer.ErrorCode) {
	case bloberror.BlobNotFound:
		f.kind = missing
	case bloberror.ContainerNotFound:
		f.kind = noBucket
	case bloberror.BlobArchived, bloberror.BlobBeingRehydrated:
		f.kind = archived
	}
	return f
}
