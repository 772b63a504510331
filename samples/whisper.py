"""Whisper-tiny from transformers to one bundle, which turns a recording into text.

Usage: whisper.py export, and then whisper.py transcribe RECORDING.wav.
Exporting needs the extra `peers`. Transcribing needs only the runtime: the bundle has the
spectrogram and the vocabulary too. The model is openai/whisper-tiny (Apache 2.0), of 150 MB.
"""

import argparse
import wave

import numpy as np

import ferrule as fr

MODEL, BUNDLE = "openai/whisper-tiny", "build/whisper.ferrule"
RATE, SECONDS, WINDOW, HOP, LONGEST = 16_000, 30, 400, 160, 448
#: The start of a transcript, English, no translation and no times; and the end of the text.
PROMPT, END = [50258, 50259, 50359, 50363], 50257


def spectrogram(filters, sound):
    frames = fr.nn.windows(np.pad(sound, WINDOW // 2, "reflect"), WINDOW, step=HOP)[:-1]
    hann = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
    levels = np.log10(np.maximum(np.abs(np.fft.rfft(frames * hann)) ** 2 @ filters, 1e-10))
    return (np.maximum(levels, levels.max() - 8).T + 4) / 4


def spellings(tokenizer):
    """The bytes of each token, padded with zeros. A byte that does not print has a stand-in."""
    shown = [*range(33, 127), *range(161, 173), *range(174, 256)]
    hidden = [byte for byte in range(256) if byte not in shown]
    codes = {chr(x): x for x in shown} | {chr(256 + n): x for n, x in enumerate(hidden)}
    words = [bytes(map(codes.get, word)) for word in tokenizer.convert_ids_to_tokens([*range(END)])]
    return np.array(words).view(np.uint8).reshape(END, -1)


def export():
    import torch
    from transformers import AutoProcessor, WhisperForConditionalGeneration

    model = WhisperForConditionalGeneration.from_pretrained(MODEL).eval()
    processor = AutoProcessor.from_pretrained(MODEL)

    class Next(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.decoder, self.head = model.model.decoder, model.proj_out

        def forward(self, tokens, heard):
            states = self.decoder(tokens, encoder_hidden_states=heard, use_cache=False)
            return self.head(states.last_hidden_state[0, -1])

    heard, length = np.zeros((1, 1500, 384), np.float32), fr.Dim("length", min=4, max=LONGEST)
    encoder, encoding, _ = fr.from_torch(model.model.encoder, torch.zeros(1, 80, 3000))
    decoder, decoding, _ = fr.from_torch(
        Next(), torch.tensor([PROMPT * 2]), heard, dynamic_shapes=[{1: length}, None]
    )

    def listen(weights, heard, sound):
        features = spectrogram(weights["filters"], sound)[None]
        return encoder(weights["encoder"], features).last_hidden_state, None

    def follow(weights, heard, tokens):
        token = decoder(weights["decoder"], tokens[None], heard)[: END + 1].argmax()
        return heard, (token, fr.at(weights["spellings"])[token].get("fill"))

    filters = processor.feature_extractor.mel_filters.astype(np.float32)
    tables = {"filters": filters, "spellings": spellings(processor.tokenizer)}
    exporter = fr.Exporter({"encoder": encoding, "decoder": decoding, **tables}, state=heard)
    exporter.add("listen", listen, fr.Spec([RATE * SECONDS], "float32"), examples=())
    exporter.add("follow", follow, fr.Spec([length], "int64"), examples=[(PROMPT,)])
    exporter.save(BUNDLE)


def read_sound(path):
    with wave.open(path) as file:
        if file.getsampwidth() != 2:
            raise SystemExit(f"{path} does not have 16-bit samples.")
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        sound, rate = samples.reshape(-1, file.getnchannels()).mean(1) / 2**15, file.getframerate()
    count = round(len(sound) * RATE / rate)
    return (np.fft.irfft(np.fft.rfft(sound), count) * RATE / rate).astype(np.float32)


def transcribe(sound):
    model, text = fr.load(BUNDLE), b""
    for start in range(0, len(sound), most := RATE * SECONDS):
        piece, tokens = sound[start : start + most], list(PROMPT)
        model.listen(np.pad(piece, (0, most - len(piece))))
        while tokens[-1] != END and len(tokens) <= LONGEST:
            token, spelling = model.follow(tokens)
            tokens.append(int(token))
            text += np.asarray(spelling).tobytes().rstrip(b"\0")
    return text.decode(errors="replace").strip()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["export", "transcribe"])
    parser.add_argument("recording", nargs="?", help="a WAV file of English speech")
    options = parser.parse_args()
    if options.action == "export":
        export()
    elif options.recording:
        print(transcribe(read_sound(options.recording)))
    else:
        parser.error("name a recording to transcribe")


if __name__ == "__main__":
    main()
