package emotionkeras

enum class TextStatus { OK, EMPTY, TRUNCATED, UNFAMILIAR }

/**
 * What a model says of one text.
 *
 * @property predicted The labels at or above their thresholds, strongest first, joined by commas.
 * @property scores A probability for each label, in the model's order.
 */
data class Prediction(val predicted: String, val scores: Map<String, Float>, val textStatus: TextStatus)

/**
 * Joins a model's tokenizer and decision rule to whatever runs its network.
 *
 * @param scoreWindow Runs the network on one padded window of ids.
 */
class Predictor(private val model: ModelFile, private val scoreWindow: (IntArray) -> FloatArray) {
    private val card = model.card

    fun predict(text: String): Prediction {
        val (ids, truncated, unfamiliar) = model.tokenizer.encode(text)
        val windowScores = windows(ids).map(scoreWindow)
        val scores =
            card.labels.withIndex().associate { (index, label) ->
                label to if (ids.isEmpty()) 0f else windowScores.map { it[index] }.average().toFloat()
            }
        val status =
            when {
                unfamiliar -> TextStatus.UNFAMILIAR
                truncated -> TextStatus.TRUNCATED
                ids.isEmpty() -> TextStatus.EMPTY
                else -> TextStatus.OK
            }
        val given = if (ids.isEmpty() || unfamiliar) emptyList() else decide(scores)
        return Prediction(given.joinToString(","), scores, status)
    }

    /** Cuts ids into the fewest equal windows that fit the network, and pads each with zeros. */
    private fun windows(ids: List<Int>): List<IntArray> {
        val count = (ids.size + card.windowLength - 1) / card.windowLength
        return List(count) { place ->
            val window = ids.subList(place * ids.size / count, (place + 1) * ids.size / count)
            window.toIntArray().copyOf(card.windowLength)
        }
    }

    private fun decide(scores: Map<String, Float>): List<String> {
        val ranked = card.labels.sortedByDescending(scores::getValue)
        if (card.singleLabel) return ranked.take(1)
        return ranked.filter { scores.getValue(it) >= card.thresholds.getValue(it) }
    }
}
