// The page's words, in its language. Django's JavaScript catalogue, which the page loads first, has them.

/** The page's language, as a BCP 47 tag for `Intl`. */
export const language = document.documentElement.lang;

const filled = (text, values) => (values ? django.interpolate(text, values, true) : text);

export const _ = (text, values) => filled(django.gettext(text), values);

export const pgettext = (context, text, values) => filled(django.pgettext(context, text), values);

export const ngettext = (one, many, count, values) => filled(django.ngettext(one, many, count), values);
