"""One track, asked for and read."""

from epic_bench.game.client.reply import read_task

TASK = {"name": "t", "type": "expression_pol2", "cell_type": "K562", "species": "homo_sapiens"}


def track_request(sequences):
    return {"readout": "track", "prediction_tasks": [TASK], "sequences": sequences}


def track(client, sequence="ACGT"):
    """The Predictor's value for each base of the sequence."""
    reply = client.predict(track_request({"w": sequence}))
    return read_task(reply, TASK["name"]).track("w", len(sequence)).tolist()
