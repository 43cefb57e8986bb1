package consent

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// A columnKind says how a column relates to consent to texts.
type columnKind int

const (
	// generalColumn is not about consent. A cell in it counts only if it is an explicit refusal.
	generalColumn columnKind = iota
	// ignoredColumn is about another channel or topic, or the user has mapped it to the field "ignore".
	ignoredColumn
	// ambiguousColumn has a heading that suggests consent, but cannot be interpreted.
	ambiguousColumn
	// optInColumn has "yes" for the customers who may be texted.
	optInColumn
	// optOutColumn has "yes" for the customers who must not be texted.
	optOutColumn
	// optOutMetadataColumn has the date, the reason or similar of an opt-out, so any value in it is an opt-out.
	optOutMetadataColumn
	// optInMetadataColumn has the date, the source or similar of a consent. A cell counts only if it is a refusal.
	optInMetadataColumn
)

// maxPhraseBytes is the maximum length of a cell that is parsed into terms.
const maxPhraseBytes = 80

var (
	// datePattern matches a numeric date or a Unix timestamp.
	datePattern = regexp.MustCompile(`^(?:\d{1,4}[-./]\d{1,2}[-./]\d{1,4}|\d{10}$)`)
	// zeroDatePattern matches an empty cell, and a placeholder such as 0000-00-00.
	zeroDatePattern = regexp.MustCompile(`^[0\-./: TZ]*$`)
)

func classifyHeading(heading string) columnKind {
	normalized := newPhrase(heading)
	polarity, tags := normalized.analyze()
	// A trailing "No" abbreviates "number", as in "Contact No".
	isNegated := tags.hasAny(tagNegation) && !strings.HasSuffix(normalized.letters, "no")
	switch {
	case !utf8.ValidString(heading) || strings.ContainsRune(heading, utf8.RuneError):
		return ambiguousColumn
	case tags.isUnrelatedToTexts():
		return ignoredColumn
	case polarity == negativePolarity && tags.hasAny(tagMetadata):
		return optOutMetadataColumn
	case polarity == negativePolarity:
		return optOutColumn
	case polarity == positivePolarity && tags.hasAny(tagMetadata) && tags.hasAny(grantTags):
		return optInMetadataColumn
	case polarity == positivePolarity && tags.hasAny(tagMetadata):
		return generalColumn
	case polarity == positivePolarity && tags.hasAny(tagOptIn|subjectTags):
		// tagPermission is not sufficient: "Accepted" alone may be about anything.
		return optInColumn
	case polarity == mixedPolarity,
		tags.hasAny(grantTags | tagOptOut | tagSMS | tagMarketing | tagHint),
		tags.hasAny(tagRevocation) && !tags.hasAny(tagMetadata),
		tags.hasAny(tagEnabled) && tags.hasAny(tagContact|tagPhone),
		isNegated && tags.hasAny(tagContact):
		return ambiguousColumn
	}
	return generalColumn
}

// fieldName returns the field of [Fields] that corresponds to k, or "".
func (k columnKind) fieldName() string {
	switch k {
	case optInColumn:
		return acceptsField
	case optOutColumn, optOutMetadataColumn:
		return optOutField
	}
	return ""
}

// parseCell interprets a cell in a column of kind k.
func (k columnKind) parseCell(cell string) Answer {
	if k == optInMetadataColumn && cell != "0" && getTermIndex()[newPhrase(cell).letters].hasAny(tagNo) {
		return Refused
	}
	if k == generalColumn || k == optInMetadataColumn {
		return findExplicitRefusal(cell)
	}
	yesAnswer, noAnswer, blankAnswer := Refused, NoObjection, NoObjection
	if k == optInColumn {
		yesAnswer, noAnswer, blankAnswer = Granted, Refused, Blank
	}
	normalized := newPhrase(strings.TrimSuffix(cell, ".0"))
	cellTags := getTermIndex()[normalized.letters]
	switch {
	case strings.ContainsRune(cell, utf8.RuneError),
		k != optOutMetadataColumn && (len(cell) > maxPhraseBytes || cell == "-1"):
		return Unrecognized
	case normalized.letters == "" && strings.ContainsAny(cell, "✓✔✅☑"), cellTags.hasAny(tagYes):
		return yesAnswer
	case cellTags.hasAny(tagNo):
		return noAnswer
	case cellTags.hasAny(tagBlank), zeroDatePattern.MatchString(cell), cell == "[]":
		return blankAnswer
	case k == optOutMetadataColumn, datePattern.MatchString(cell):
		return yesAnswer
	case cellTags.hasAny(tagPending) && k == optInColumn:
		return Refused
	}

	terms := normalized.splitTerms(minUndelimitedBytes)
	if len(terms) == 0 {
		return Unrecognized
	}
	polarity := computePolarity(terms)
	tags := mergeTags(terms)
	switch {
	case tags.hasAny(tagOtherChannel) && !tags.hasAny(tagSMS):
		return blankAnswer
	case polarity == negativePolarity, polarity == noPolarity && tags&^tagStopWord == tagRevocation:
		return Refused
	case polarity == positivePolarity && tags.hasAny(grantTags):
		return Granted
	case polarity == positivePolarity, tags == tagEnabled && k == optInColumn:
		// The cell is a list of channels, or a state such as "active".
		return yesAnswer
	}
	return Unrecognized
}

// findExplicitRefusal returns Refused if cell has a status such as "unsubscribed" or a label such as "sms-opt-out".
func findExplicitRefusal(cell string) Answer {
	for part := range strings.FieldsFuncSeq(cell, isListSeparator) {
		if len(part) > maxPhraseBytes || strings.ContainsAny(part, "0123456789@") {
			continue
		}
		terms := newPhrase(part).splitTerms(minUndelimitedBytes)
		tags := mergeTags(terms)
		isRefusal := tags.hasAny(tagOptOut|tagOptIn|subjectTags) && computePolarity(terms) == negativePolarity
		if isRefusal && !tags.isUnrelatedToTexts() && !tags.hasAny(tagMetadata) {
			return Refused
		}
	}
	return NoObjection
}

func isListSeparator(r rune) bool { return r == ',' || r == ';' || r == '|' || r == '\n' || r == ':' }
