# Arms for xsid.yaml. The language adversary against none.
none: {}
learned 0.2: {adversary: {}}
