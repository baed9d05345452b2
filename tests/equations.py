"""The equations of docs/model.md, one word at a time in NumPy. Shares no code with the model."""

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def lstm(weights, name, suffix, words):
    w, u, b, b2 = (
        weights[f"amr.{name}.{part}_l0{suffix}"] for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    h = c = np.zeros(u.shape[1])
    states = []
    for x in words:
        i, f, g, o = np.split(w @ x + b + u @ h + b2, 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        h = sigmoid(o) * np.tanh(c)
        states.append(h)
    return states


def bilstm(weights, name, words):
    forward, backward = lstm(weights, name, "", words), lstm(weights, name, "_reverse", words[::-1])[::-1]
    return [np.concatenate(pair) for pair in zip(forward, backward, strict=True)]


def attend(energies, others):
    shares = np.exp(energies - max(energies))
    return sum(share * other for share, other in zip(shares / shares.sum(), others, strict=True))


def forward(model, comment, response, nudge=0.0):
    """The two branches' logits and the energies, for lists of ids. `nudge` is added to the energies."""
    config, weights = model.config, {name: value.double().numpy() for name, value in model.state_dict().items()}

    def compare(name, a, b):
        terms = [a, b] * config.use_inputs + [a - b] * config.use_difference + [a * b] * config.use_product
        return weights[f"{name}.weight"] @ np.concatenate(terms) + weights[f"{name}.bias"]

    def reread(name, words):
        return np.max(bilstm(weights, name, words) if config.use_rereading else words, axis=0)

    u, v = (
        bilstm(weights, "encoder", [weights["amr.embeddings.weight"][word] for word in text or [0]])
        for text in (comment, response)
    )
    e = np.array([[u_i @ v_j for v_j in v] for u_i in u]) + nudge
    utterance = conversation = np.zeros(config.num_labels)
    if config.use_utterance_branch:
        utterance = weights["utterance_head.weight"] @ reread("utterance_reader", v) + weights["utterance_head.bias"]
    if config.use_conversation_branch:
        p, q = u, v
        if config.use_attention:
            p = [np.maximum(compare("amr.match", u[i], attend(e[i, :], v)), 0) for i in range(len(u))]
            q = [np.maximum(compare("amr.match", v[j], attend(e[:, j], u)), 0) for j in range(len(v))]
        pooled = reread("conversation_reader", p), reread("conversation_reader", q)
        conversation = weights.get("alpha", 1.0) * compare("conversation_head", *pooled)
    return utterance, conversation, e
