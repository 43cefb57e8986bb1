package consent

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// minUndelimitedBytes is the minimum length of a stop word, a metadata term or a hint that matches without word
	// boundaries. Otherwise "Stoppard" would be parsed as "stop par d".
	minUndelimitedBytes = 4
	// minSubstringBytes is the minimum length of any other term that counts inside an unknown word. Shorter terms
	// occur by chance, as "stop" does in "Christopher".
	minSubstringBytes = 7
)

// A phrase is a heading or a cell, reduced to its letters and digits, in lower case and without accents.
type phrase struct {
	letters string
	// isBoundary is true at each byte offset of letters where a word starts or ends.
	isBoundary []bool
}

func newPhrase(text string) phrase {
	letters := make([]byte, 0, len(text))
	isBoundary := append(make([]bool, 0, len(text)+1), true)
	var previous rune
	for _, current := range norm.NFKD.String(text) {
		switch {
		case unicode.Is(unicode.Mn, current):
			continue
		case !unicode.IsLetter(current) && !unicode.IsDigit(current):
			isBoundary[len(letters)] = true
		default:
			if startsWord(previous, current) {
				isBoundary[len(letters)] = true
			}
			letters = utf8.AppendRune(letters, unicode.ToLower(current))
			isBoundary = append(isBoundary, make([]bool, len(letters)+1-len(isBoundary))...)
		}
		previous = current
	}
	isBoundary[len(letters)] = true
	return phrase{letters: string(letters), isBoundary: isBoundary}
}

// startsWord reports whether a word may start at current without a separator, as in camelCase or "phone2".
// Chinese, Japanese and Korean have no case, and may start a word at any character.
func startsWord(previous, current rune) bool {
	return (unicode.IsUpper(current) && !unicode.IsUpper(previous)) ||
		unicode.IsDigit(current) != unicode.IsDigit(previous) ||
		isCaseless(current) || isCaseless(previous)
}

func isCaseless(r rune) bool { return r > unicode.MaxLatin1 && unicode.Is(unicode.Lo, r) }

// matchTermsAt yields the end offset and the tags of each term that starts at the offset start.
func (p phrase) matchTermsAt(start int) iter.Seq2[int, tagSet] {
	return func(yield func(int, tagSet) bool) {
		for end := start + 1; end <= len(p.letters); end++ {
			tags, isPrefix := getTermIndex()[p.letters[start:end]]
			if !isPrefix {
				return
			}
			tags &^= wholeCellTags
			if tags != 0 && !yield(end, tags) {
				return
			}
		}
	}
}

func (p phrase) isDelimited(start, end int) bool { return p.isBoundary[start] && p.isBoundary[end] }

// splitTerms splits the whole phrase into the fewest known terms, and returns their tags in order. The result is empty
// if there is no such split. "DONOTTEXT" is split like "Do not text": only a stop word or a metadata term shorter than
// minBytes needs word boundaries.
func (p phrase) splitTerms(minBytes int) []tagSet {
	type split struct {
		termCount     int
		lastTermStart int
		lastTermTags  tagSet
	}
	// best[end] is the shortest split of letters[:end]. Its termCount is 0 if there is none.
	best := make([]split, len(p.letters)+1)
	for start := range len(p.letters) {
		if start > 0 && best[start].termCount == 0 {
			continue
		}
		termCount := best[start].termCount + 1
		for end, tags := range p.matchTermsAt(start) {
			isChanceMatch := tags&^(tagStopWord|tagMetadata) == 0 && end-start < minBytes && !p.isDelimited(start, end)
			isShorter := best[end].termCount == 0 || termCount < best[end].termCount
			if tags != tagHint && !isChanceMatch && isShorter {
				best[end] = split{termCount: termCount, lastTermStart: start, lastTermTags: tags}
			}
		}
	}
	end := len(p.letters)
	terms := make([]tagSet, best[end].termCount)
	for i := len(terms) - 1; i >= 0; i-- {
		terms[i] = best[end].lastTermTags
		end = best[end].lastTermStart
	}
	return terms
}

// scanTags returns the tags of the terms that occur anywhere in the phrase.
func (p phrase) scanTags() tagSet {
	var found tagSet
	for start := range len(p.letters) {
		for end, tags := range p.matchTermsAt(start) {
			isLongHint := tags.hasAny(tagHint) && end-start >= minUndelimitedBytes
			if end-start >= minSubstringBytes || p.isDelimited(start, end) || isLongHint {
				found |= tags
			}
		}
	}
	if strings.HasPrefix(p.letters, "sms") || strings.HasSuffix(p.letters, "sms") {
		found |= tagSMS
	}
	return found | mergeTags(p.splitTerms(0))
}

// A polarity says whether a phrase expresses consent or refusal.
type polarity int

const (
	noPolarity polarity = iota
	positivePolarity
	negativePolarity
	// mixedPolarity is that of a phrase with both, such as "Opt in/out", and of a negated refusal.
	mixedPolarity
)

// analyze returns the polarity and the tags of the phrase. A phrase with an unknown word has noPolarity.
func (p phrase) analyze() (polarity, tagSet) {
	terms := p.splitTerms(minUndelimitedBytes)
	if len(terms) == 0 {
		return noPolarity, p.scanTags()
	}
	return computePolarity(terms), mergeTags(terms)
}

// computePolarity requires at least one term.
func computePolarity(terms []tagSet) polarity {
	negationCount := 0
	for _, term := range terms {
		if term.hasAny(tagNegation | tagRevocation) {
			negationCount++
		}
	}
	tags := mergeTags(terms)
	hasGrant := tags.hasAny(grantTags)
	switch {
	case terms[len(terms)-1].hasAny(tagNegation):
		// A trailing "No" may abbreviate "number".
		return noPolarity
	case tags.hasAny(tagOptOut) && (hasGrant || negationCount > 0), negationCount > 1:
		return mixedPolarity
	case tags.hasAny(tagOptOut), negationCount == 1 && (hasGrant || tags.hasAny(subjectTags)):
		return negativePolarity
	case hasGrant, tags.hasAny(tagSMS | tagMarketing), tags.hasAny(tagEnabled) && tags.hasAny(tagContact):
		return positivePolarity
	}
	return noPolarity
}
