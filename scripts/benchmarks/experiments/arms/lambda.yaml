# Arms for xsid.yaml. Fixed weights, the learned one at three rates, and plain reversal without a projection.
none: {}
learned 0.2: {adversary: {}}
fixed 0: {adversary: {weight: 0}}
fixed 1: {adversary: {weight: 1}}
fixed 10: {adversary: {weight: 10}}
learned 0.02: {adversary: {rate: 0.02}}
learned 2: {adversary: {rate: 2}}
fixed 0.1: {adversary: {weight: 0.1}}
reversal: {adversary: {loss: reversal}, model.projection: null}
