# gpner redact --model examples/redaction.yaml letters/ --output redacted/
taggers:
  - patterns:
      EMAIL: '(?<![\w.+-])[\w.+-]++@(?:[\w-]++\.)+\p{L}{2,}'
      IBAN:
        - '\b[A-Z]{2}\d{2}[A-Z0-9]{11,30}\b'
        - '\b[A-Z]{2}\d{2}(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?\b'
      PHONE:
        # With a country code, with a leading zero, and as in North America. Add the forms of your own country.
        - '(?<![\w+])(?:\+|00)[1-9](?:[ .()-]{0,2}\d){7,14}(?!\d)'
        - '(?<![\w.,:/-])\(?0[1-9](?:[ )-]{0,2}\d){7,10}(?![\w:]|[.,]\d)'
        - '(?<![\w.-])(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?!\w)'
  # For names, put your own model here:
  # - gpner: ../runs/news
  #   keep_labels: [PER]
