"""The default decoding method, `smooth`: two algorithms for lexically constrained decoding.

`chat_model` is best-of-N sampling of each sentence, with control tags, logit bias and reranking.
`base_model` is a beam search for each phrase's insertion point, with masked-LM guidance.
`method` selects one, and both use the other modules of this package.
"""
