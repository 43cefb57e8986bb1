package consent

import (
	"strings"
	"sync"
)

// A tagSet is a bit set of the meanings of a term, or of all terms in a phrase.
type tagSet uint32

const (
	// tagOptIn marks a term that always means consent, such as "opt in".
	tagOptIn tagSet = 1 << iota
	// tagPermission marks a term for consent that also has other uses, such as "accepts".
	tagPermission
	// tagEnabled marks a term that means consent only together with one of subjectTags, as in "OK to text".
	tagEnabled
	// tagOptOut marks a term that is a refusal by itself, such as "unsubscribed".
	tagOptOut
	// tagRevocation marks a term that turns consent into a refusal, as in "consent withdrawn".
	tagRevocation
	tagNegation

	tagSMS
	tagMarketing
	tagContact
	// tagPhone counts as tagSMS in a heading whose other terms are about consent.
	tagPhone
	tagOtherChannel
	// tagOtherTopic marks another subject of consent, such as "cookies".
	tagOtherTopic
	// tagMetadata marks an attribute of an answer, such as its date or its source.
	tagMetadata
	// tagStopWord marks a term that does not affect the meaning.
	tagStopWord
	// tagHint marks a term that suggests consent but cannot be interpreted. Most are stems that match inside a word.
	tagHint

	tagYes
	tagNo
	// tagPending marks a state that is not consent, such as "unconfirmed".
	tagPending
	tagBlank
)

const (
	grantTags = tagOptIn | tagPermission
	// subjectTags mark what a customer consents to.
	subjectTags = tagSMS | tagMarketing | tagContact
	// wholeCellTags apply only to a term that is the entire cell.
	wholeCellTags = tagYes | tagNo | tagPending | tagBlank
)

func (s tagSet) hasAny(tags tagSet) bool { return s&tags != 0 }

// isUnrelatedToTexts reports whether s describes consent to another channel or topic, such as email or cookies.
func (s tagSet) isUnrelatedToTexts() bool {
	refusesTexts := s.hasAny(tagOptOut) && s.hasAny(tagSMS)
	isOtherChannel := s.hasAny(tagOtherChannel) && !s.hasAny(tagSMS|tagPhone)
	isOtherTopic := s.hasAny(tagOtherTopic) && !s.hasAny(tagMarketing) && !refusesTexts
	return isOtherChannel || isOtherTopic
}

func mergeTags(terms []tagSet) tagSet {
	var merged tagSet
	for _, tags := range terms {
		merged |= tags
	}
	return merged
}

// termsByTag has the vocabulary, separated by whitespace. The languages are in this order: English, German, French,
// Spanish and Portuguese, Italian, Dutch, others.
var termsByTag = map[tagSet]string{
	tagOptIn: `optin optins optedin subscribe subscribed subscriber subscribers subscription
		subscriptions consent consents consented contactable textable marketable
		einwilligung eingewilligt zustimmung zugestimmt einverständnis einverstanden abonniert abonnent
		consentement abonné abonnée abonnement
		consentimiento suscrito suscrita suscripción consentimento
		consenso
		toestemming geabonneerd
		zgoda samtycke samtykke согласие подписка подписан 同意 订阅 訂閱 購読 オプトイン 동의`,
	tagPermission: `accept accepts accepted allow allows allowed permission permissions permit
		permits permitted agree agrees agreed
		erlaubnis erlaubt akzeptiert erwünscht
		accepte autorise autorisé autorisation
		acepta permiso permite autoriza autorización aceita permissão autorização
		accetta autorizzazione
		accepteert toegestaan akkoord
		izin izni 允许 接受 許可 承諾`,
	tagEnabled: `ok okay okto can may want wants receive receives send enabled active signup signedup
		erhalten angemeldet anmeldung
		recevoir inscrit inscrite
		recibir enviar desea receber inscrito
		ricevere iscritto
		ontvangen aangemeld ingeschreven
		接收 受信 配信 希望 수신`,
	tagOptOut: `optout optouts optedout unsub unsubbed unsubscribe unsubscribed unsubscribes
		unsubscription stop stopped blacklist blacklisted
		blocklist blocklisted denylist blocked suppress suppressed suppression suppressions dnc dnd dnt
		donotphone ineligible
		abgemeldet abmelde abmeldung abbestellt ausgetragen werbesperre werbeverbot werbewiderspruch
		kontaktsperre sperrliste
		désabonné désabonnée désabonnement désinscrit désinscrite désinscription
		desuscrito desuscrita dadodebaja dadadebaja descadastrado descadastro
		disiscritto disiscritta disiscrizione
		afgemeld afmelding belmeniet uitgeschreven
		wypisany avregistrerad avanmäld afmeldt avmeldt отписан отписался отписка 退订 退訂 取消订阅 拒收 免打扰 配信停止
		オプトアウト 수신거부`,
	tagRevocation: `withdrawn withdrawal withdrew revoked revocation declined declines refused
		refuses refusal denied rejected objection objected cancelled canceled
		expired disabled disallowed excluded exclude
		widerruf widerrufen widerspruch widersprochen abgelehnt gesperrt sperre
		refus refusé retiré opposition
		baja revocado rechazado cancelado cancelada recusado
		revocato revoca negato
		ingetrokken geweigerd
		拒绝 拒否 停止 不可 不要 거부`,
	tagNegation: `no not non never donot dont doesnt cannot without
		kein keine nicht nie
		pas sans jamais
		não sin sem nunca
		senza mai
		geen niet nooit
		не 不 未`,
	tagSMS: `sms mms text texts texting texted txt textmessage textmessages textnachrichten texto
		textos смс 短信 簡訊 문자`,
	tagMarketing: `marketing promo promos promotion promotions promotional offers advertising
		werbung werbe publicité prospection offres publicidad promociones ofertas pubblicità reclame
		营销`,
	tagContact: `contact contacted call calls disturb solicit message messages messaging
		communication communications greetings
		kontaktieren kontakt anrufen
		contacter
		contactar contatar llamar molestar mensajes mensagens comunicaciones
		contattare messaggi
		benaderen bellen`,
	tagPhone: `phone call calls telephone mobile cell telefon handy téléphone teléfono telefone
		telefono telefoon`,
	tagOtherChannel: `email emails mail mails mailing newsletter newsletters postal fax push
		whatsapp courriel infolettre correo boletín nieuwsbrief 邮件 メール メルマガ 이메일`,
	tagOtherTopic: `transactional cookie cookies terms tos tracking analytics profiling partner
		partners partneroffers promocode booking photo photos agb cgv cgu`,
	tagMetadata: `date time timestamp at on since source method ip level reason form id version
		campaign updated changed created collected sent count number noof until type
		datum am seit quelle grund zeitpunkt
		le motif
		fecha data fuente origen origem motivo
		fonte
		bron reden
		时间 日期 日時`,
	tagStopWord: `do does is has have was be to of for from by via the and or we you me all any
		global hs status state flag given granted list notification notifications
		birthday customer user last first latest current next update title name other utc gmt double
		gdpr tcpa yn yesno truefalse 01 10
		für per zur zum von s janein dsgvo
		de du des les d au aux à par ne statut état ouinon rgpd
		a al el la para por estado
		di ai stato
		voor van
		na на 状态 是否`,
	tagHint: `opt opted optout unsub unsus subscri consent concent donot einwillig abmeld widerruf
		abonn désinscri suscri iscrizion preference preferences robinson bloctel
		muted silenced banned deceased notinterested bloquead markkinoin
		gdpr dsgvo rgpd lgpd tcpa rezygnac zgod suostumus souhlas odhlášen рассылк соглас отпис`,

	tagYes: `yes y true t 1 x on checked given granted confirmed eligible ja j wahr oui o vrai sí sì
		s sim verdadero verdadeiro vero waar tak evet да 是 はい 예`,
	tagNo: `no n false f 0 off unchecked nein falsch non faux não falso nee onwaar nie nej nei hayır
		нет 否 いいえ 아니오`,
	tagPending: `pending unconfirmed inactive invalid redacted cleaned bounced archived transactional`,
	tagBlank:   `null nil none na nan unknown notset undefined`,
}

// getTermIndex returns the tags of each term, keyed by the letters that [newPhrase] produces. Every prefix of a term
// is also a key, with no tags, so that a search can stop at the first missing key.
var getTermIndex = sync.OnceValue(func() map[string]tagSet {
	index := map[string]tagSet{}
	for tag, terms := range termsByTag {
		for term := range strings.FieldsSeq(terms) {
			letters := newPhrase(term).letters
			for end := 1; end < len(letters); end++ {
				index[letters[:end]] |= 0
			}
			index[letters] |= tag
		}
	}
	return index
})
