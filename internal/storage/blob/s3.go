package blob

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

const (
	// firstRegion is asked if none is set. It names the bucket's own.
	firstRegion       = "us-east-1"
	s3CredentialsHint = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or run \"aws sso login\"."
	s3AccessHint      = "Check the AWS keys or profile, and this host's clock. pgsift needs s3:ListBucket and s3:GetObject, and kms:Decrypt if the bucket uses KMS."
)

type s3Service struct {
	client *s3.Client
	http   *http.Client
	bucket string
	region atomic.Pointer[string]
	payer  types.RequestPayer
	// These are nil without SSE-C.
	cipher, key, keyMD5 *string
}

func (r *remote) openS3(ctx context.Context, bucket string, settings Settings) error {
	cfg, keys, err := loadAWS(ctx, settings.S3)
	if err != nil {
		return err
	}
	s := &s3Service{bucket: bucket}
	s.region.Store(&cfg.Region)
	if settings.S3.RequesterPays {
		s.payer = types.RequestPayerRequester
	}
	if err := s.setCustomerKey(settings.S3.CustomerKey); err != nil {
		return err
	}
	// The SDK has a client by now if it was given AWS_CA_BUNDLE.
	var roots *x509.CertPool
	if own, ok := cfg.HTTPClient.(*awshttp.BuildableClient); ok {
		roots = own.GetTransport().TLSClientConfig.RootCAs
	}
	s.http, err = newHTTPClient(settings, roots)
	if err != nil {
		return err
	}
	s.client = s3.NewFromConfig(cfg, func(o *s3.Options) {
		// AWS_ENDPOINT is WAL-G's name for it.
		endpoint := cmp.Or(settings.Endpoint, valueOf(o.BaseEndpoint), os.Getenv("AWS_ENDPOINT"))
		if endpoint != "" {
			endpoint, err = cleanEndpoint(endpoint, "https")
		}
		o.BaseEndpoint = optional(endpoint)
		o.UsePathStyle = settings.S3.PathStyle || endpoint != "" && !settings.S3.HostStyle
		o.HTTPClient = s.http
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	r.service, r.accessHint = s, s3AccessHint
	r.secrets = []string{keys.SecretAccessKey, keys.SessionToken, settings.S3.CustomerKey}
	return err
}

// loadAWS gets the first keys too, so that no time-out hurries a prompt for a one-time code.
func loadAWS(ctx context.Context, settings S3Settings) (aws.Config, aws.Credentials, error) {
	var static aws.CredentialsProvider
	if settings.AccessKey != "" {
		static = credentials.NewStaticCredentialsProvider(settings.AccessKey, settings.SecretKey, settings.Token)
	}
	var keys aws.Credentials
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(settings.Region), config.WithDefaultRegion(firstRegion),
		config.WithSharedConfigProfile(settings.Profile), config.WithCredentialsProvider(static), config.WithLogger(logging.Nop{}))
	if err == nil {
		cfg.Credentials = awsCredentials{cfg.Credentials}
		keys, err = cfg.Credentials.Retrieve(ctx)
	} else {
		err = noCredentials("S3", err.Error(), s3CredentialsHint)
	}
	return cfg, keys, cmp.Or(context.Cause(ctx), err)
}

// awsCredentials words the errors of a chain, which has done its own retrying.
type awsCredentials struct{ chain aws.CredentialsProvider }

func (c awsCredentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	keys, err := c.chain.Retrieve(ctx)
	if _, quotesOutput := errors.AsType[*processcreds.ProviderError](err); quotesOutput {
		return keys, noCredentials("S3", "The profile's credential_process failed.", "Run it by hand to see why.")
	}
	if err != nil {
		return keys, noCredentials("S3", err.Error(), s3CredentialsHint)
	}
	return keys, nil
}

func (s *s3Service) setCustomerKey(encoded string) error {
	if encoded == "" {
		return nil
	}
	const keySize = 32
	key, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(key) != keySize {
		return badSetting("Give the key that the backup tool uses.", "the SSE-C key is not %d bytes in base64", keySize)
	}
	sum := md5.Sum(key)
	s.cipher, s.key, s.keyMD5 = new("AES256"), &encoded, new(base64.StdEncoding.EncodeToString(sum[:]))
	return nil
}

func (s *s3Service) close() { s.http.CloseIdleConnections() }

func (s *s3Service) list(ctx context.Context, prefix, after, token string) (page, error) {
	in := &s3.ListObjectsV2Input{
		Bucket: &s.bucket, Prefix: &prefix, Delimiter: new("/"), RequestPayer: s.payer,
		StartAfter: optional(justBefore(after)), ContinuationToken: optional(token),
	}
	out, err := inRegion(ctx, s, s.client.ListObjectsV2, in)
	// Some servers that keep objects as files say so of a folder.
	if is(err, missing) && token == "" {
		return page{}, nil
	}
	if err != nil {
		return page{}, err
	}
	var p page
	if valueOf(out.IsTruncated) {
		p.next = valueOf(out.NextContinuationToken)
	}
	if out.Name == nil || valueOf(out.IsTruncated) && p.next == "" {
		return page{}, notAListing()
	}
	for _, folder := range out.CommonPrefixes {
		p.objects = append(p.objects, Object{Key: valueOf(folder.Prefix), IsFolder: true})
	}
	for _, file := range out.Contents {
		p.objects = append(p.objects, Object{Key: valueOf(file.Key), Size: valueOf(file.Size), Version: etagVersion(valueOf(file.ETag))})
	}
	return p, nil
}

// justBefore returns a StartAfter that is no object's key. rclone lists by age, and
// given a key would leave out every older object, whatever its name.
func justBefore(key string) string {
	last, size := utf8.DecodeLastRuneInString(key)
	if last <= ' ' || last > '~' {
		return key[:len(key)-size]
	}
	return key[:len(key)-size] + string(last-1) + "~"
}

// stat asks for one byte, since the answer to a HEAD has no body to tell a missing bucket from a missing key.
func (s *s3Service) stat(ctx context.Context, key string) (Object, error) {
	first, err := s.get(ctx, Object{Key: key}, 0, 1)
	if err == nil {
		_, _ = io.CopyN(io.Discard, first.body, 2) // At its end the connection can be used again.
		_ = first.body.Close()
		if first.size != unknownSize {
			return Object{Key: key, Size: first.size, Version: first.version}, nil
		}
	} else if !is(err, tooShort) && !is(err, archived) {
		return Object{}, err
	}
	out, err := inRegion(ctx, s, s.client.HeadObject, &s3.HeadObjectInput{
		Bucket: &s.bucket, Key: &key, RequestPayer: s.payer,
		SSECustomerAlgorithm: s.cipher, SSECustomerKey: s.key, SSECustomerKeyMD5: s.keyMD5,
	})
	if err != nil {
		return Object{}, err
	}
	if out.ContentLength == nil {
		return Object{}, noSize()
	}
	return Object{Key: key, Size: *out.ContentLength, Version: etagVersion(valueOf(out.ETag))}, nil
}

func (s *s3Service) get(ctx context.Context, object Object, offset, length int64) (part, error) {
	in := &s3.GetObjectInput{
		Bucket: &s.bucket, Key: &object.Key, Range: new(rangeHeader(offset, length)), RequestPayer: s.payer,
		SSECustomerAlgorithm: s.cipher, SSECustomerKey: s.key, SSECustomerKeyMD5: s.keyMD5,
	}
	if object.Version != "" {
		in.IfMatch = new(`"` + object.Version + `"`)
	}
	out, err := inRegion(ctx, s, s.client.GetObject, in)
	if err != nil {
		return part{}, err
	}
	return httpPart(out.Body, valueOf(out.ContentRange), out.ContentLength, etagVersion(valueOf(out.ETag))), nil
}

// inRegion makes a call, and makes it again if the answer is that the bucket is in another region.
func inRegion[In, Out any](ctx context.Context, s *s3Service, call func(context.Context, In, ...func(*s3.Options)) (Out, error), in In) (Out, error) {
	region := *s.region.Load()
	setRegion := func(o *s3.Options) { o.Region = region }
	out, err := call(ctx, in, setRegion)
	response, code, message := s3Answer(err)
	if named := namedRegion(response, code, message); named != "" && named != region {
		region = named
		s.region.Store(&named)
		out, err = call(ctx, in, setRegion)
	}
	return out, s3Failure(err)
}

// s3Answer returns a nil response unless the server answered with an error.
func s3Answer(err error) (response *http.Response, code, message string) {
	answer, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok || answer.Response == nil || answer.HTTPStatusCode() < http.StatusMultipleChoices {
		return nil, "", ""
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		code, message = api.ErrorCode(), api.ErrorMessage()
	}
	return answer.Response.Response, code, message
}

func namedRegion(response *http.Response, code, message string) string {
	if response == nil || response.StatusCode > http.StatusBadRequest {
		return ""
	}
	var expected string
	if code == "AuthorizationHeaderMalformed" {
		_, expected, _ = strings.Cut(message, "expecting '")
		expected, _, _ = strings.Cut(expected, "'")
	}
	return cmp.Or(response.Header.Get("X-Amz-Bucket-Region"), expected)
}

func s3Failure(err error) error {
	response, code, message := s3Answer(err)
	if response == nil {
		return err
	}
	f := statusFailure(response, code, message)
	switch code {
	case "NoSuchKey":
		f.kind = missing
	case "NoSuchBucket":
		f.kind = noBucket
	case "InvalidObjectState":
		f.kind = archived
	case "ExpiredToken", "InvalidToken", "TokenRefreshRequired":
		f.kind = denied
	case "RequestTimeout", "SlowDown", "Throttling", "ThrottlingException", "KMS.ThrottlingException":
		f.kind = busy
	}
	return f
}
