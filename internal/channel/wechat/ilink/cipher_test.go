package ilink

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

// The known answers were made by Tencent's client.
const (
	knownKey      = "3f8a1c5e9b7d2046f1e0d3c2b5a49786"
	knownKeyOfRaw = "P4ocXpt9IEbx4NPCtaSXhg=="
	knownKeyOfHex = "M2Y4YTFjNWU5YjdkMjA0NmYxZTBkM2MyYjVhNDk3ODY="
)

func TestKnownAnswers(t *testing.T) {
	k, _ := parseHexKey(knownKey)
	for plain, want := range map[string]string{
		"":                                  "7e35d62b9b639eeb890199520d0f8bf7",
		"Earshot 你好":                        "7e43e60b7e8425cf182a53a3e0bb7f78",
		"0123456789abcdef":                  "cdd59586a048006a1cc2f80574dd87b57e35d62b9b639eeb890199520d0f8bf7",
		"0123456789abcdef0123456789abcdef!": "cdd59586a048006a1cc2f80574dd87b5cdd59586a048006a1cc2f80574dd87b5e0c51c4c6c18d621bb1c81484aadc7e7",
	} {
		got, err := io.ReadAll(encrypt(strings.NewReader(plain), k))
		if err != nil || hex.EncodeToString(got) != want || cipherSize(int64(len(plain))) != int64(len(got)) {
			t.Errorf("encrypt(%q) = %x, %v", plain, got, err)
		}
		if err := iotest.TestReader(decrypt(hex.NewDecoder(strings.NewReader(want)), k), []byte(plain)); err != nil {
			t.Errorf("decrypt to %q: %v", plain, err)
		}
	}
	if got := k.encoded(); got != knownKeyOfHex {
		t.Errorf("outbound key = %s", got)
	}
	if got := encodeUIN(305419896); got != "MzA1NDE5ODk2" {
		t.Errorf("UIN = %s", got)
	}
	if got := packVersion("2.4.9"); got != "132105" {
		t.Errorf("version = %s", got)
	}
}

func TestParseKey(t *testing.T) {
	for _, encoded := range []string{knownKeyOfRaw, knownKeyOfHex} {
		if k, err := parseKey(encoded); err != nil || k.hex() != knownKey {
			t.Errorf("parseKey(%s) = %x, %v", encoded, k, err)
		}
	}
	for _, bad := range []string{"", "!!", "c2hvcnQ=", knownKey, strings.Repeat("enp6", 10) + "eno="} {
		if _, err := parseKey(bad); !errors.Is(err, ErrBadKey) {
			t.Errorf("parseKey(%q): %v", bad, err)
		}
	}
}

func TestCipherRoundTripsHoweverTheStreamIsCut(t *testing.T) {
	cuts := []func(io.Reader) io.Reader{iotest.HalfReader, iotest.OneByteReader, iotest.DataErrReader, func(r io.Reader) io.Reader { return r }}
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{17, cipherBuffer, 2 * cipherBuffer}).Draw(t, "near") + rapid.IntRange(-17, 17).Draw(t, "by")
		plain := bytes.Repeat([]byte("abcdefg\x01"), size/8+1)[:size]
		cut := cuts[rapid.IntRange(0, len(cuts)-1).Draw(t, "cut")]
		got, err := io.ReadAll(decrypt(cut(encrypt(cut(bytes.NewReader(plain)), key{1})), key{1}))
		if err != nil || !bytes.Equal(got, plain) {
			t.Fatalf("%d bytes came back as %d, %v", size, len(got), err)
		}
	})
}

func FuzzDecrypt(f *testing.F) {
	whole, _ := io.ReadAll(encrypt(strings.NewReader("more than one block of text"), key{}))
	f.Add(whole)
	f.Add(whole[:16])
	f.Add(whole[:20])
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		plain, err := io.ReadAll(decrypt(bytes.NewReader(data), key{}))
		if errors.Is(err, ErrCorrupt) {
			return
		}
		if again, _ := io.ReadAll(encrypt(bytes.NewReader(plain), key{})); !bytes.Equal(again, data) {
			t.Fatalf("accepted %x, which is not the ciphertext of %x", data, plain)
		}
	})
}
