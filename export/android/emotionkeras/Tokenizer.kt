package emotionkeras

import java.util.regex.Pattern
import org.json.JSONArray
import org.json.JSONObject

private const val UNKNOWN_ID = 1
private const val REPLACEMENT_CHARACTER = 0xFFFD
private val SURROGATES = 0xD800..0xDFFF

/** A text's ids, whether it was cut short at a size cap, and whether its language is another. */
data class Encoding(val ids: List<Int>, val truncated: Boolean, val unfamiliar: Boolean)

/** Turns raw text into ids, by the steps in docs/tokens.md. Every length counts code points. */
class Tokenizer internal constructor(json: JSONObject) {
    private val rules = json.getJSONObject("rules")
    private val maxCharacters = rules.getInt("max_characters")
    private val maxIds = rules.getInt("max_ids")
    private val maxPieces = rules.getInt("max_pieces")
    private val minPieceLength = rules.getInt("min_piece_length")
    private val maxPieceLength = rules.getInt("max_piece_length")
    private val cased = Rewrites(rules.getJSONArray("cased"))
    private val lowered = Rewrites(rules.getJSONArray("lowered"))
    private val respelling = Rewrites(rules.getJSONArray("respelling"))
    private val language = json.optJSONObject("language")?.let(::Language)

    private val characters: Map<Int, String> =
        with(rules.getJSONObject("characters")) {
            keyList().associate { it.codePointAt(0) to getString(it) }
        }

    private val table: Map<String, List<Int>> = buildMap {
        val words = json.getJSONArray("words").items { getString(it) }
        words.forEachIndexed { id, word -> put(word, listOf(id)) }
        val aliases = json.getJSONObject("aliases")
        for (token in aliases.keyList()) put(token, aliases.getJSONArray(token).items { getInt(it) })
    }

    fun encode(text: String): Encoding {
        val codes = text.codePoints().limit(maxCharacters + 1L).toArray()
        val tokens = split(codes.take(maxCharacters))
        val ids = tokens.flatMap { table[it] ?: pieces(it) }
        val unfamiliar = language?.run { tokens.sumOf { weigh(it, it in table) } > limit } ?: false
        return Encoding(ids.take(maxIds), codes.size > maxCharacters || ids.size > maxIds, unfamiliar)
    }

    private fun split(codes: List<Int>): List<String> {
        val folded = buildString {
            for (code in codes) {
                val valid = if (code in SURROGATES) REPLACEMENT_CHARACTER else code
                characters[valid]?.let { append(it) } ?: appendCodePoint(valid)
            }
        }
        val lowerCase = buildString {
            for (unit in cased(folded)) append(if (unit in 'A'..'Z') unit.lowercaseChar() else unit)
        }
        return lowered(lowerCase).split(' ').filter { it.isNotEmpty() }
    }

    /** Respells an unknown token, then takes its longest known start, and so on with the rest. */
    private fun pieces(token: String): List<Int> {
        val word = respelling(token).codePoints().toArray()
        if (word.isEmpty()) return emptyList()
        val shortest = minOf(minPieceLength, word.size)
        val ids = mutableListOf<Int>()
        var start = 0
        for (count in 1..maxPieces) {
            val lengths = minOf(word.size - start, maxPieceLength) downTo shortest
            val length = lengths.find { !table[String(word, start, it)].isNullOrEmpty() } ?: break
            ids += table.getValue(String(word, start, length))
            start += length
        }
        return ids.ifEmpty { listOf(UNKNOWN_ID) }
    }
}

/** Weighs a token as evidence that a text is in another language than the model's. */
private class Language(json: JSONObject) {
    val limit = json.getInt("limit")
    private val weights = json.getJSONObject("weights")
    private val unknown =
        json.getJSONArray("unknown").items { getJSONArray(it) }.map {
            Pattern.compile(it.getString(0)) to it.getInt(1)
        }

    fun weigh(token: String, known: Boolean): Int =
        if (known) weights.optInt(token)
        else unknown.filter { it.first.matcher(token).lookingAt() }.sumOf { it.second }
}

/** Applies each rewrite, in order, wherever it matches. */
private class Rewrites(json: JSONArray) {
    private val steps =
        json.items { getJSONArray(it) }.map { Pattern.compile(it.getString(0)) to it.getString(1) }

    operator fun invoke(text: String): String =
        steps.fold(text) { result, (pattern, template) -> replace(result, pattern, template) }

    // The template is filled here so that nothing rests on how a platform treats an unmatched group.
    private fun replace(text: String, pattern: Pattern, template: String): String = buildString {
        val parts = template.split('\\')
        val matcher = pattern.matcher(text)
        var end = 0
        while (matcher.find()) {
            append(text, end, matcher.start()).append(parts[0])
            for (part in parts.drop(1)) {
                append(matcher.group(part[0].digitToInt()) ?: "").append(part, 1, part.length)
            }
            end = matcher.end()
        }
        append(text, end, text.length)
    }
}
