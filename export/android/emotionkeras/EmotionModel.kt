package emotionkeras

import android.content.res.AssetManager
import com.google.ai.edge.litert.CompiledModel

/** Runs a `.tflite` asset on LiteRT. This is the only file here that needs Android. */
class EmotionModel(assets: AssetManager, assetName: String) : AutoCloseable {
    private val file = ModelFile(assets.open(assetName).use { it.readBytes() })
    private val network = CompiledModel.create(assets, assetName)
    // These use the first signature, which is the one with a fixed shape.
    private val inputs = network.createInputBuffers()
    private val outputs = network.createOutputBuffers()

    private val predictor =
        Predictor(file) { ids ->
            inputs[0].writeInt(ids)
            network.run(inputs, outputs)
            outputs[0].readFloat()
        }

    @Synchronized
    fun predict(text: String): Prediction = predictor.predict(text)

    @Synchronized
    override fun close() {
        (inputs + outputs).forEach { it.close() }
        network.close()
    }
}
