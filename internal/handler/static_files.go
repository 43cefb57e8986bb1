package handler

import (
	"io/fs"
	"net/http"

	"github.com/gin-gonic/gin"

	"example.com/seckill/internal/web"
)

// newFileHandler returns a handler for the embedded file at root or, if root is a directory, for the file in it that
// the path parameter file names. These files contain no data, so they require no key.
func newFileHandler(root string) handlerFunc {
	return func(ginCtx *gin.Context) error {
		name := root + ginCtx.Param("file")
		if info, err := fs.Stat(web.Files, name); err != nil || info.IsDir() {
			return errNoRoute
		}
		ginCtx.Header("Content-Security-Policy", web.ContentSecurityPolicy)
		ginCtx.Header("X-Content-Type-Options", "nosniff")
		ginCtx.Header("Cache-Control", "no-cache")
		http.ServeFileFS(ginCtx.Writer, ginCtx.Request, web.Files, name)
		return nil
	}
}
