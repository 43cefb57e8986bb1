package handler

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"net/http"
	"strconv"
	"sync"

	"github.com/gin-gonic/gin"
)

const chunkBufferBytes = 32 << 10

var (
	allowInvalidUTF8 = jsontext.AllowInvalidUTF8(true)
	// responseOptions sorts map keys, so that equal responses have equal bytes.
	responseOptions = json.JoinOptions(allowInvalidUTF8, json.Deterministic(true))
)

var bufferPool = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// getBuffer returns an empty buffer from bufferPool.
func getBuffer() *bytes.Buffer {
	buffer := bufferPool.Get().(*bytes.Buffer)
	buffer.Reset()
	return buffer
}

// nilIfZero returns nil if *value is the zero value, so that it is encoded as null.
func nilIfZero[T comparable](value *T) *T {
	var zero T
	if *value == zero {
		return nil
	}
	return value
}

func writeJSON[T any](ginCtx *gin.Context, status int, body T) error {
	return writeResponse(ginCtx.Writer, status, "application/json", body)
}

// writeResponse writes body as JSON. If encoding fails, it writes nothing and returns the error.
func writeResponse[T any](writer http.ResponseWriter, status int, contentType string, body T) error {
	encoded := getBuffer()
	defer bufferPool.Put(encoded)
	if err := json.MarshalWrite(encoded, &body, responseOptions); err != nil {
		return err
	}
	encoded.WriteByte('\n')
	writer.Header()["Content-Type"] = []string{contentType}
	writer.WriteHeader(status)
	_, _ = writer.Write(encoded.Bytes()) // fails only if the client has disconnected
	return nil
}

// writeJSONChunks writes chunks as one JSON body through a small buffer, so that the concurrent readers of an event
// page do not each hold a copy of it.
func writeJSONChunks(ginCtx *gin.Context, chunks [][]byte) {
	size := 0
	for _, chunk := range chunks {
		size += len(chunk)
	}
	ginCtx.Header("Content-Type", "application/json")
	ginCtx.Header("Content-Length", strconv.Itoa(size))
	ginCtx.Status(http.StatusOK)
	writer := bufio.NewWriterSize(ginCtx.Writer, min(size, chunkBufferBytes))
	for _, chunk := range chunks {
		_, _ = writer.Write(chunk)
	}
	_ = writer.Flush() // fails only if the client has disconnected
}
