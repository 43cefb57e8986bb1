package birthday

import (
	"errors"
	"strings"
	"text/template"
)

// A Message is the template of a greeting's text.
type Message struct{ template *template.Template }

// UnmarshalText parses a Go template that may use {{.Name}}.
func (m *Message) UnmarshalText(text []byte) error {
	parsed, err := template.New("message").Parse(string(text))
	if err != nil {
		return err
	}
	m.template = parsed
	sample, err := m.Render(Greeting{Name: "Ada"})
	if err != nil {
		return err
	}
	if strings.TrimSpace(sample) == "" {
		return errors.New("the message is empty")
	}
	return nil
}

// Render returns the text for greeting.
func (m *Message) Render(greeting Greeting) (string, error) {
	var text strings.Builder
	err := m.template.Execute(&text, struct{ Name string }{Name: greeting.Name})
	return text.String(), err
}
